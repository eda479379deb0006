/** A string or bytes, cut into chunks at these offsets, each taken modulo its length. */
export function cutAt(data, offsets) {
  const ends = [...offsets.map((offset) => offset % (data.length + 1)).sort((a, b) => a - b), data.length];
  return ends.map((end, index) => data.slice(ends[index - 1] ?? 0, end));
}

import { Buffer } from "node:buffer";
import { Failure } from "../../base/failure.ts";
import { Refusal } from "../../policy/scope.ts";
import { FileError } from "../file/place.ts";
import { type HelperCall, Marker, textOf } from "./helpers.ts";

const IMAGE_TYPES: readonly [RegExp, string][] = [
  [/^\x89PNG/, "image/png"],
  [/^\xff\xd8\xff/, "image/jpeg"],
  [/^GIF8/, "image/gif"],
  [/^RIFF....WEBP/s, "image/webp"],
];

/** A path is read where the user is working, by `read`. An address goes to the provider as it is. */
export function media(
  { args, options, literal, place }: HelperCall,
  trusted: boolean,
  read: (path: string) => Promise<Uint8Array>,
): Marker | Promise<Marker> {
  const url = textOf(args[0] ?? options.url ?? options.path);
  const contentType = textOf(options.contentType) || undefined;
  if (!url) throw new FileError(place, "media needs a path or an address", "write {{media url=PATH}}");
  // Raw bytes in a data: address are never masked, so only the base64 form of an image is taken.
  if (/^data:[\w.+/-]+;base64,[\w+/=\s-]*$/.test(url)) return new Marker({ kind: "media", url, contentType });
  if (!/^(data:|[a-z][\w+.-]*:\/\/)/i.test(url)) return read(url).then((bytes) => imageOf(bytes, url));
  if (!/^https?:/i.test(url)) throw new Failure("media takes a path, an http(s) address or a base64 data: address");
  // A model served on the user's own machine would fetch it from inside their network.
  if (!trusted && !literal) {
    throw new Refusal("a server cannot choose an address for media", { hint: "download the image, and give its path" });
  }
  return new Marker({ kind: "media", url, contentType });
}

/** The type comes from the bytes, so that a text file cannot leave unmasked as an image. */
function imageOf(bytes: Uint8Array, path: string): Marker {
  const data = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const [, contentType] = IMAGE_TYPES.find(([start]) => start.test(data.toString("latin1", 0, 12))) ?? [];
  if (!contentType) throw new Failure(`${path} is not a PNG, JPEG, GIF or WebP image`);
  return new Marker({ kind: "media", url: `data:${contentType};base64,${data.toString("base64")}`, contentType });
}

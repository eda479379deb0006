// A GGUF model that knows one sentence, so that real model servers can be tested without a download.
import { Buffer } from "node:buffer";

const SENTENCE = "The server looks healthy ✓".split(" ").map((word, index) => index ? `▁${word}` : word);
const VOCABULARY = [
  ...[["<unk>", 2], ["<s>", 3], ["</s>", 3]],
  // With no other tokens to match, a prompt takes one for each byte.
  ...Array.from({ length: 256 }, (_, byte) => [`<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`, 6]),
  ...SENTENCE.map((word) => [word, 1]),
];
const END = 2;
const SIZE = 64;
const CHATML = "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content }}<|im_end|>\n{% endfor %}" +
  "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";

const bytesOf = (array) => Buffer.from(array.buffer);
const u32 = (number) => bytesOf(Uint32Array.of(number));
const u64 = (number) => bytesOf(BigUint64Array.of(BigInt(number)));
const f32 = (number) => bytesOf(Float32Array.of(number));
const string = (text) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]);
/** GGUF's number for each type, and how a value of it is written. */
const TYPES = { u32: [4, u32], i32: [5, u32], f32: [6, f32], string: [8, string] };

function setting(name, type, value) {
  const [code, write] = TYPES[type];
  const typed = Array.isArray(value)
    ? [u32(9), u32(code), u64(value.length), ...value.map(write)]
    : [u32(code), write(value)];
  return Buffer.concat([string(name), ...typed]);
}

/** `weightAt` gives each row's value in each of the columns. */
function tensor(name, rows, weightAt) {
  const data = Float32Array.from({ length: SIZE * rows }, (_, at) => weightAt(Math.floor(at / SIZE), at % SIZE));
  return { name: `${name}.weight`, shape: rows === 1 ? [SIZE] : [SIZE, rows], data: bytesOf(data) };
}

export function writeTinyModel(path, contextTokens) {
  // A token's embedding is how many words of the sentence have been said, and that alone chooses the next token.
  const said = (token) => SENTENCE.indexOf(VOCABULARY[token][0]) + 1;
  const follows = (token, count) => token === END ? count === SENTENCE.length : said(token) === count + 1;
  const tensors = [
    tensor("token_embd", VOCABULARY.length, (token, column) => +(said(token) === column)),
    tensor("output", VOCABULARY.length, (token, column) => follows(token, column) ? 10 : 0),
    ...["output", "blk.0.attn", "blk.0.ffn"].map((name) => tensor(`${name}_norm`, 1, () => 1)),
    ...["q", "k", "v", "output"].map((name) => tensor(`blk.0.attn_${name}`, SIZE, () => 0)),
    ...["gate", "up", "down"].map((name) => tensor(`blk.0.ffn_${name}`, SIZE, () => 0)),
  ];
  const sizes = {
    context_length: contextTokens,
    embedding_length: SIZE,
    feed_forward_length: SIZE,
    block_count: 1,
    "attention.head_count": 1,
    "attention.head_count_kv": 1,
  };
  const settings = [
    setting("general.architecture", "string", "llama"),
    setting("general.file_type", "u32", 0),
    ...Object.entries(sizes).map(([name, size]) => setting(`llama.${name}`, "u32", size)),
    setting("llama.attention.layer_norm_rms_epsilon", "f32", 1e-5),
    setting("tokenizer.chat_template", "string", CHATML),
    setting("tokenizer.ggml.model", "string", "llama"),
    setting("tokenizer.ggml.tokens", "string", VOCABULARY.map(([text]) => text)),
    setting("tokenizer.ggml.token_type", "i32", VOCABULARY.map(([, kind]) => kind)),
    setting("tokenizer.ggml.scores", "f32", VOCABULARY.map(() => 0)),
    setting("tokenizer.ggml.bos_token_id", "u32", 1),
    setting("tokenizer.ggml.eos_token_id", "u32", END),
  ];
  let offset = 0;
  const index = tensors.flatMap((
    { name, shape, data },
  ) => [string(name), u32(shape.length), ...shape.map(u64), u32(0), u64((offset += data.length) - data.length)]);
  const header = Buffer.concat([
    Buffer.from("GGUF"),
    u32(3),
    u64(tensors.length),
    u64(settings.length),
    ...settings,
    ...index,
  ]);
  const padding = Buffer.alloc(31 - (header.length + 31) % 32);
  Deno.writeFileSync(path, Buffer.concat([header, padding, ...tensors.map(({ data }) => data)]));
}

/** Pieces that, repeated without end, make one finder or another work hardest. `#` becomes a counter. */
export const HOSTILE = [
  "a",
  " ",
  "\n",
  "password",
  "password=",
  "token=",
  "key=",
  "password=x#y ",
  "password=Aa1b#\n",
  "key#=",
  "key: ",
  'password="',
  'password="\\',
  "password='",
  "password ",
  "password=$A/",
  "password=/etc/",
  "key: |\n ",
  "<password>",
  '<key a="',
  ";key=",
  "&key=",
  "a://b:",
  "://a:b",
  ":a",
  "eyJ",
  "eyJaaaaaaaaa-",
  "eyJaaaaaaaaa ",
  "sk-",
  "$6$",
  "mysql ",
  "mysql -u mysql ",
  "curl -u ",
  "htpasswd -b ",
  "echo ",
  "echo a|",
  "login ",
  "user a on ",
  "Cookie: ",
  "Authorization: ",
  "Bearer ",
  `${"-".repeat(5)}BEGIN PRIVATE KEY${"-".repeat(5)}`,
  "kind: Secret\ndata:\n",
  'kind: Secret "data":{',
  "PSSH_SECRET_",
];

/** Each of these, followed by one endless word, tries a pattern's stack. */
export const OPENINGS = [
  "sk-",
  "ghp_",
  "$6$",
  "Bearer ",
  "Cookie: a=",
  'password="',
  "token=",
  "eyJ",
  "mysql -p",
  "a://b:",
];

export function repeated(piece: string, size: number): string {
  if (!piece.includes("#")) return piece.repeat(size / piece.length);
  const count = size / (piece.length + 5);
  return Array.from({ length: count }, (_, index) => piece.replace("#", String(100_000 + index))).join("");
}

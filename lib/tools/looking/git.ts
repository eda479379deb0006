// git's history. A repository's own config can name programs for git to run, so that is looked at first.
import { invoke } from "../../base/pack.ts";
import { quote } from "../../base/sh.ts";
import { type LookingProgram, MayDoMore, type ParsedArguments, unknown } from "./arguments.ts";

const REVISION_OR_PATH = /^[^-]/;
const NO_PROGRAMS = ["--no-ext-diff", "--no-textconv"];
/** A submodule has a config of its own. */
const NO_SUBMODULES = "--ignore-submodules=dirty";
const DIFF_OPTIONS = "patch stat? shortstat numstat summary no-color color? unified? word-diff? ignore-all-space";

const HISTORY: LookingProgram = {
  short: "pswin:#",
  long: `${DIFF_OPTIONS} name-only name-status no-patch oneline graph all decorate? no-decorate abbrev-commit reverse
    merges no-merges first-parent follow format? pretty? date= since= until= after= before= author= grep= max-count= skip=`,
  operands: REVISION_OR_PATH,
  takesDashes: true,
  insert: NO_PROGRAMS,
};

export const GIT: LookingProgram = {
  short: "C:P",
  long: "no-pager version",
  // `git diff` would rewrite the index, and that runs a hook.
  insert: [
    "--no-pager",
    ...["core.fsmonitor=", "core.hooksPath=/dev/null", "diff.autoRefreshIndex=false"].flatMap((
      setting,
    ) => ["-c", setting]),
  ],
  commands: {
    blame: { short: "wseL:", long: "date=", operands: REVISION_OR_PATH, takesDashes: true, insert: ["--no-textconv"] },
    branch: { short: "arv", long: "all remotes verbose list show-current no-color" },
    describe: { long: "tags always long abbrev?", operands: REVISION_OR_PATH },
    // No --name-only: with the index left as it is, that would list files that were only touched.
    diff: {
      short: "pw",
      long: `${DIFF_OPTIONS} cached staged`,
      operands: REVISION_OR_PATH,
      takesDashes: true,
      insert: [...NO_PROGRAMS, NO_SUBMODULES],
    },
    log: HISTORY,
    "ls-files": { short: "co", long: "others exclude-standard", operands: REVISION_OR_PATH, takesDashes: true },
    reflog: { short: "n:#", long: "date=" },
    remote: { short: "v", long: "verbose" },
    "rev-list": { short: "n:", long: "count all left-right max-count=", operands: REVISION_OR_PATH },
    "rev-parse": {
      long: "short? abbrev-ref? show-toplevel git-dir is-inside-work-tree verify",
      operands: /^[^-][^:]*$/,
    },
    shortlog: { short: "sne", long: "all since=", operands: REVISION_OR_PATH },
    show: HISTORY,
    stash: { own: /^list$/ },
    status: {
      short: "sb",
      long: "short branch porcelain? untracked-files?",
      operands: REVISION_OR_PATH,
      insert: [NO_SUBMODULES],
    },
    tag: { short: "ln", long: "list sort?" },
  },
};

/** Settings that make none of the commands above run a program or fetch. Any other needs approval. */
const HARMLESS_SETTINGS = [
  "(user|author|committer|alias|color|advice|pager|init|safe|include|includeif|commit|gpg|gui|help|protocol|column)\\..*",
  "branch\\.(autosetup.*|.*\\.(remote|pushremote|merge|rebase|description|vscode-merge-base))|tag\\.gpgsign",
  "(pull|push|fetch|rebase|merge|mergetool|difftool|rerere|gc|pack|maintenance|receive|transfer|http|url|credential|lfs)\\..*",
  "core\\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol)",
  "core\\.(safecrlf|editor|pager|hookspath|sshcommand|excludesfile|quotepath|whitespace|sharedrepository|untrackedcache|sparsecheckout)",
  "remote\\..*\\.(url|pushurl|fetch|push|mirror|tagopt|prune|gh-resolved)|submodule\\.(active|.*\\.(url|active))",
  "diff\\.(algorithm|renames|colormoved|tool|mnemonicprefix|indentheuristic)|log\\.(date|decorate|abbrevcommit)",
  "status\\.(short|branch|showuntrackedfiles)|extensions\\.(objectformat|worktreeconfig)|filter\\.lfs\\..*",
].join("|");

/** A colon alone does not tell: `:/text` and `HEAD@{10:00}` are commits, and `:!name` is every other path. */
const FILE_OF_COMMIT = /^\w[\w./~^-]*:/;
const SUMMARIES = ["--stat", "--shortstat", "--numstat", "--name-only", "--name-status", "--no-patch", "-s"];
const PATCHES = ["-p", "--patch", "--unified", "--word-diff"];

/** The calls of shell/tools/inspect.sh that must raise no objection, and the names whose contents git would print. */
export function inspectionOfGit(
  { verbs: [verb], options, operands, words }: ParsedArguments,
): { calls: string[]; names: string[] } {
  if (!verb) return { calls: [], names: [] };
  const texts = words.map(({ value }) => value);
  const signed = texts.find((text) => /%[-+ ]?G|signature/.test(text));
  if (signed) throw new MayDoMore(`${signed} would run gpg`);
  const [directory = ".", another] = options.get("-C") ?? [];
  if (another !== undefined) throw unknown("git -C … -C");

  const has = (names: readonly string[]) => names.some((name) => options.has(name));
  const revisions = operands.map(({ value }) => value);
  const showsPatch = has(PATCHES) || (["show", "diff"].includes(verb) && !has(SUMMARIES));
  const readsWorkTree = ["status", "diff", "blame"].includes(verb);
  const calls = [invoke("_ps_inspect_git", quote(directory, `^(${HARMLESS_SETTINGS})$`, readsWorkTree ? "yes" : ""))];
  if (["show", "diff"].includes(verb)) {
    calls.push(invoke("_ps_refuse_blobs", quote(directory, ...revisions.filter((name) => !name.includes(":")))));
  }
  // Between two trees, git would name their files without the directory.
  const inner = verb === "diff" && revisions.find((name) => name.includes(":") && !/^:[!^(]/.test(name));
  if (inner) throw unknown(`git diff ${inner}`);
  if (
    showsPatch && !(verb === "show" && revisions.length > 0 && revisions.every((name) => FILE_OF_COMMIT.test(name)))
  ) {
    const after = texts.indexOf(NO_PROGRAMS[0]!);
    const rest = texts.slice(after).filter((text) => text !== "--graph");
    calls.push(invoke("_ps_list_patched", quote(...texts.slice(0, after), "--name-only", "--no-renames", ...rest)));
  }
  const named = revisions.filter((name) => showsPatch || verb === "blame" || name.includes(":"));
  return { calls, names: named.map((name) => name.replace(/^.*:/, "")) };
}

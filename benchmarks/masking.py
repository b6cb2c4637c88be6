"""How many forms of password are masked, and how much of real source trees.

    python -m benchmarks.masking [--misses] [--list FILE] [--labels FILE] [REPOSITORY ...]

--list writes each masked line of the repositories' heads, secrets included, in a seeded random
order. Change the `?` that starts some of them to `right` or `wrong` and pass the file as --labels,
to get the share that is masked wrongly.
"""

import argparse
import random
import string
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from brunt.repo import filetypes
from brunt.repo.lines import text_lines
from brunt.repo.secrets import mask_secrets

FORMS = Path(__file__).parent / "password_forms"


def noise(length: int, alphabet: str = string.ascii_letters + string.digits) -> str:
    return "".join(random.Random(length).choices(alphabet, k=length))


PASSWORDS = {
    "word": "tangerine",
    "word and digits": "marmot77",
    "mixed": "Autumn2031!",
    "random": noise(20),
}


class Form(NamedTuple):
    path: str
    text: str
    kind: str
    value: str

    @property
    def label(self) -> str:
        """As a line of missed.tsv, which lists the forms that are known to get through."""
        return f"{self.kind}\t{self.path}\t{self.text.replace(self.value, '§')!r}"

    def is_masked(self) -> bool:
        text = mask_secrets([(self.path, self.text)], {})[0].text
        return self.value[:5] not in text and self.value[-5:] not in text


def forms(name: str) -> Iterator[Form]:
    """A line is a path and a text, with § for a password, «KEY» for a key and ⏎ for a new line."""
    for line in (FORMS / f"{name}.txt").read_text("utf-8").splitlines():
        path, text = line.replace("⏎", "\n").split(" ", 1)
        text = text.replace("«ID»", noise(16, string.ascii_uppercase + "234567"))
        values = PASSWORDS if "§" in text else {"random": f"{noise(21)}/{noise(18)}"}
        for kind, value in values.items():
            yield Form(path, text.replace("§", value).replace("«KEY»", value) + "\n", kind, value)


def score_forms(show_misses: bool) -> None:
    for name in sorted(path.stem for path in FORMS.glob("*.txt")):
        results = [(form, form.is_masked()) for form in forms(name)]
        for kind in PASSWORDS:
            masked = [is_masked for form, is_masked in results if form.kind == kind]
            print(f"{name} set, {kind}: {sum(masked)} of {len(masked)} forms masked")
        for form, is_masked in results if show_misses else ():
            if not is_masked:
                print(form.label)


def sent_files(repository: Path) -> Iterator[tuple[str, list[str]]]:
    listing = subprocess.check_output(["git", "ls-tree", "-rz", "HEAD"], cwd=repository)
    batch, pipe = ["git", "cat-file", "--batch"], subprocess.PIPE
    with subprocess.Popen(batch, cwd=repository, stdin=pipe, stdout=pipe) as git:
        for entry in listing.decode(errors="replace").split("\0")[:-1]:
            about, path = entry.split("\t", 1)
            if not about.startswith("100") or filetypes.skip_reason(path):
                continue
            git.stdin.write(f"{about.split()[2]}\n".encode())
            git.stdin.flush()
            size = git.stdout.readline().split()[-1]
            if size != b"missing":
                found = text_lines(path, git.stdout.read(int(size) + 1)[:-1])
                if not isinstance(found, str):
                    yield path, list(found[0])


def score_tree(repository: Path) -> tuple[int, dict[str, str]]:
    """The number of lines, and the masked ones by place. Each file is masked as in a look-up."""
    total, reported, gating, seconds, masked = 0, 0, 0, 0.0, {}
    for path, lines in sent_files(repository):
        started = time.process_time()
        [result] = mask_secrets([(path, "\n".join(lines))], {})
        seconds += time.process_time() - started
        total += len(lines)
        reported += len(result.secrets)
        gating += sum(secret.certain for secret in result.secrets)
        found = {secret.line for secret in result.secrets}
        for index, (was, now) in enumerate(zip(lines, result.text.split("\n"), strict=False)):
            if was != now:
                state = "reported" if index in found else "masked"
                masked[f"{repository}/{path}:{index + 1}"] = f"{state}\t{was!r}\t{now!r}"
    print(
        f"{repository}: {total:,} lines, {len(masked)} masked, {reported} reported, "
        f"{gating} gating, {seconds:.1f} s of CPU"
    )
    return total, masked


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("repositories", nargs="*", type=Path)
    parser.add_argument("--misses", action="store_true")
    parser.add_argument("--list", type=Path)
    parser.add_argument("--labels", type=Path)
    args = parser.parse_args()
    if not args.repositories:
        score_forms(args.misses)
        return
    trees = [score_tree(repository) for repository in args.repositories]
    masked = {place: text for _, found in trees for place, text in found.items()}
    rate = 100_000 * len(masked) / max(1, sum(lines for lines, _ in trees))
    print(f"{len(masked):,} lines masked, {rate:.1f} per 100,000")
    if args.labels:
        rows = [line.split("\t") for line in args.labels.read_text("utf-8").splitlines()]
        wrong = [row[0] == "wrong" for row in rows if row[0] != "?" and row[1] in masked]
        share = sum(wrong) / max(1, len(wrong))
        print(f"{sum(wrong)} of {len(wrong)} labelled are wrong: {rate * share:.1f} per 100,000")
    if args.list:
        places = random.Random(0).sample(sorted(masked), len(masked))
        args.list.write_text("".join(f"?\t{at}\t{masked[at]}\n" for at in places), "utf-8")


if __name__ == "__main__":
    main()

"""A policy together with the classifier exports that it imports."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ropagate.errors import UnusableInput
from ropagate.privacy.marks.imports import Classification, read_classifications, write_classifications
from ropagate.privacy.marks.meta_values import Vocabulary
from ropagate.privacy.policy.file import read_policy
from ropagate.privacy.policy.model import Policy
from ropagate.privacy.policy.values import EXPORT_SUFFIXES, base_name
from ropagate.privacy.projects.model import Published

POLICY_NAME = "ropagate.yml"
POLICY_NAMES = (POLICY_NAME, "ropagate.yaml", "ropagate.yml.gz", "ropagate.yaml.gz")


@dataclass(frozen=True, slots=True)
class PolicyBundle:
    policy: Policy = field(default_factory=Policy)
    classifications: tuple[Classification, ...] = ()
    # What the organisation's other dbt projects say now. It is not stored with a build.
    others: tuple[Published, ...] = ()


def is_bundle_name(name: str) -> bool:
    """Whether a file of this name can be the policy or one of its imports."""
    return name in POLICY_NAMES or name.lower().endswith(EXPORT_SUFFIXES)


def read_bundle(files: Mapping[str, bytes]) -> PolicyBundle:
    """`files` holds the policy and each import under its base name, and may hold anything else."""
    names = [name for name in POLICY_NAMES if name in files]
    if not names:
        return PolicyBundle()
    policy = read_policy(files[names[0]], names[0])
    if any(read_policy(files[name], name) != policy for name in names[1:]):
        raise UnusableInput(f"There are policies that differ: {', '.join(names)}.", "Keep one of them.")
    vocabulary = Vocabulary(policy)
    classifications = []
    for name in map(base_name, policy.imports):
        data = files.get(name, files.get(f"{name}.gz"))
        if data is None:
            raise UnusableInput(
                f"The policy imports {name}, which is not among the files.",
                "Put it beside the policy, or remove it from 'imports'.",
            )
        classifications += read_classifications(data, name, vocabulary)
    return PolicyBundle(policy, tuple(classifications))


def scrub_bundle(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The policy, and its imports written again with only the names and categories of columns."""
    rules = read_bundle(files)
    return {name: files[name] for name in POLICY_NAMES if name in files} | {
        name: write_classifications(row for row in rules.classifications if row.file == name)
        for name in map(base_name, rules.policy.imports)
    }

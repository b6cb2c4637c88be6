"""Why a finding gets no trial. Neither says anything about whether the finding is real."""


class Unavailable(Exception):
    """Something that the proof needs is missing or broken. It makes the scan incomplete."""


class Unsupported(Exception):
    """No test that brunt can run could show this finding."""

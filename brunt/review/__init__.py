"""From a Change to findings: units, prompts, anchoring, consensus, the cross-file pass."""

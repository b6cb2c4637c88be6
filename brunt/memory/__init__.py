"""What a scan knows from the one before it, so that a finding lasts until it is dealt with."""

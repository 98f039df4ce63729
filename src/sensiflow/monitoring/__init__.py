"""What a monitor remembers between runs: its baseline, verdicts, episodes and alerts."""

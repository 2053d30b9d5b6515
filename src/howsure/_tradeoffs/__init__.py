"""Quality against cost and latency: the scores beside the main one."""

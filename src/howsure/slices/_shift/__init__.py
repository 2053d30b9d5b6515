"""What changes between periods, sites or sources, over time, and on edge cases."""

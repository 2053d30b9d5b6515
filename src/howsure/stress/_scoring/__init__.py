"""Reading a model's outputs as answers, and scoring those."""

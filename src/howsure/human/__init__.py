"""What do people make of the outputs? Agreement, rubric scores, rankings and task studies."""

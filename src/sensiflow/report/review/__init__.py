"""A model review: seven questions and their answers, for a reader outside the team."""

"""Behind `l0guard check -- COMMAND`: reading what `src/tools/check` has recorded, and putting it into words."""

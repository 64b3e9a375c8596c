"""The student: a small recurrent network, taught by a teacher, on which predicates and arguments both draw."""

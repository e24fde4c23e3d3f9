/* On arm64 a compiler makes handlers import nothing of its own: see compat/stand_in.c. */

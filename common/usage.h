/* The lines of --help-all.  Bash completion reads them, so every command prints them from its table
 * of flags, in this one form. */
#ifndef COMMON_USAGE_H
#define COMMON_USAGE_H

/* `letter` may be 0.  `value` names the flag's value: it is NULL if there is none, and "[=NAME]" if
 * it may be left out.  Completion offers the words of "a|b|c", and what suits COMMAND, FILE,
 * FOLDER, HOST, PID, POINT, RELEASE or SCRIPT.  A `help` of up to 48 characters fits the line. */
void usage_print_flag(char letter, const char *name, const char *value, const char *help);

#endif

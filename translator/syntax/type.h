/* The types of a script's values. */
#ifndef SYNTAX_TYPE_H
#define SYNTAX_TYPE_H

enum type {
	TYPE_UNKNOWN,
	TYPE_LONG,
	TYPE_STRING,
	TYPE_STATISTIC,
	TYPE_VOID,
};

#endif

/* What printing statements borrows from printing expressions. */
#ifndef SYNTAX_UNPARSE_H
#define SYNTAX_UNPARSE_H

#include "translator/syntax/syntax.h"

/* The items from `from` up to `to`, parted by commas; as keys, they are in brackets. */
void unparse_list(struct buffer *out, const expr_list *list, uint32_t from, uint32_t to);
void unparse_keys(struct buffer *out, const expr_list *list, uint32_t from, uint32_t to);

#endif

/* The grammar.  Actions only build nodes; feed.c supplies the tokens and recovers from errors.
 *
 * A semicolon is optional, so an expression runs on for as long as it can: every rule that could
 * end one has the lowest precedence, STOP, and loses to any token that continues it. */
%require "3.6"
%define api.pure full
%define api.prefix {grammar_}
%define api.value.type union
%define api.location.type {struct span}
%define parse.error custom
%locations
%param {struct parser *p}
%expect 0

%code requires {
#include "translator/syntax/parser.h"
}

%code provides {
int grammar_lex(GRAMMAR_STYPE *value, struct span *span, struct parser *p);
}

%code {
/* The longest rule, foreach, holds ten symbols for each level of the tree. */
#define YYMAXDEPTH (12 * SYNTAX_MOST_DEPTH)
#define YYLLOC_DEFAULT(span, parts, count) \
	((span) = (count) ? span_join(YYRHSLOC(parts, 1), YYRHSLOC(parts, count)) : YYRHSLOC(parts, 0))

#define NO_EXPRS ((expr_list){ 0 })
#define BINARY(op, left, right) expr_binary(p->arena, op, left, right)

/* Syntax errors go to yyreport_syntax_error(), which leaves only a full stack. */
static void grammar_error(const struct span *span, struct parser *p, const char *message)
{
	(void)message;
	report_too_deep(p, *span);
}
}

%token T_END 0

/* The reserved words: token_is_keyword() counts on the first and the last. */
%token T_PROBE T_GLOBAL T_PRIVATE T_FUNCTION T_IF T_ELSE T_FOR T_FOREACH T_IN T_LIMIT T_RETURN
%token T_DELETE T_WHILE T_BREAK T_CONTINUE T_NEXT T_STRING_TYPE T_LONG_TYPE T_TRY T_CATCH

%token <const char *> T_NAME T_CONTEXT T_OPERATOR T_STRING T_EMBEDDED
%token <int64_t> T_NUMBER T_PRETTY
%token <enum op> T_ASSIGN T_COMPARE T_SHIFT T_STEP
%token T_AND T_OR T_ARROW

/* No rule takes these: the preprocessor uses them up, or they are errors. */
%token T_ARGUMENT T_OPEN T_THEN T_OTHERWISE T_CLOSE T_BAD

/* feed.c tells these apart by what is around them. */
%token <const char *> T_COMPONENT T_MEMBER T_HISTOGRAM
%token T_GROUP T_EPILOGUE T_BARE_RETURN T_RUNTIME T_RELAXED T_SALVAGE

%precedence STOP
%precedence T_ELSE ';'
%right '=' T_ASSIGN
%right '?' ':'
%left T_OR
%left T_AND
%left '|'
%left '^'
%left '&'
%precedence T_IN
%left T_COMPARE
%left T_SHIFT
%left '.'
%left '+' '-'
%left '*' '/' '%'
%precedence UNARY
%precedence T_STEP '(' '['

%type <struct expr *> expr optional_expr operand value variable histogram array key
%type <struct expr *> literal number size initial condition limit message embedded
%type <expr_list> arguments some_arguments keys slice
%type <struct stmt *> stmt simple block stmts epilogue
%type <point_list> names epilogue_names points point parts part
%type <struct function_decl *> function signature parameters some_parameters
%type <struct parameter> parameter
%type <struct loop_head *> loop_head loop_keys some_loop_keys
%type <struct loop_variable> loop_variable
%type <enum sort_order> order optional_order
%type <enum type> type
%type <bool> wraps
%type <int> globals global_marks global_word point_mark
%type <const char *> sort_extractor

%%

start: items | T_SALVAGE salvage;

/* What is left of a body after an error, read only to find more errors. */
salvage:
  %empty
| salvage stmt
| salvage '}'
| salvage T_ELSE
| salvage T_CATCH message block
;

items: %empty | items item;

item:
  T_PROBE points block
	{ add_probe(p, (struct probe){ .points = $2, .body = $3, .span = span_join(@1, @2) }); }
| T_PROBE names '=' points block epilogue
	{ add_probe(p, (struct probe){ $2, $4, $5, $6, span_join(@1, @2) }); }
| T_PROBE epilogue_names T_EPILOGUE points block
	{ add_probe(p, (struct probe){ $2, $4, NULL, $5, span_join(@1, @2) }); }
| function		{ add_function(p, $1); }
| T_PRIVATE function	{ $2->is_private = true; add_function(p, $2); }
| globals
| globals ';'
| embedded		{ vec_push(p->arena, &p->script->embedded, $1); }
;

epilogue: %empty { $$ = NULL; } | ',' block { $$ = $2; };

embedded: T_EMBEDDED { $$ = node_named(p, EXPR_EMBEDDED, @$, $1); };

/* Probe points */

/* An alias may have several names: `probe a = b = POINT`. */
names: points | names '=' points { $$ = points_append(p, @3, $1, $3); };

epilogue_names: names | epilogue_names T_EPILOGUE points { $$ = points_append(p, @3, $1, $3); };

points: point | points ',' point { $$ = points_append(p, @3, $1, $3); };

point: parts point_mark condition { $$ = points_finish(p, @1, $1, $2, $3); };

point_mark: %empty { $$ = 0; } | '?' { $$ = '?'; } | '!' { $$ = '!'; };

condition: %empty { $$ = NULL; } | T_IF '(' expr ')' { $$ = $3; };

parts: part | parts '.' part { $$ = points_join(p, @3, $1, $3); };

part:
  T_COMPONENT			{ $$ = points_of(p, @$, $1, NULL); }
| T_COMPONENT '(' literal ')'	{ $$ = points_of(p, @$, $1, $3); }
| T_GROUP points '}'		{ $$ = $2; }
;

literal: number | T_STRING { $$ = expr_string(p->arena, @$, $1); };

number:
  T_NUMBER	{ $$ = expr_number(p->arena, @$, $1); }
| '-' T_NUMBER	{ $$ = node_negate(p, @$, expr_number(p->arena, @2, $2)); }
;

/* Globals.  The value of a list is its enum global_mark. */

globals:
  global_marks T_NAME wraps size initial
	{ add_global(p, global_of($1, $2, $3, $5, @2), $4); $$ = $1; }
| globals ',' T_NAME wraps size initial
	{ add_global(p, global_of($1, $3, $4, $6, @3), $5); $$ = $1; }
;

global_marks: global_word | T_RELAXED global_word { $$ = $2 | GLOBAL_RELAXED; };

global_word:
  T_GLOBAL		{ $$ = 0; }
| T_PRIVATE		{ $$ = GLOBAL_PRIVATE; }
| T_PRIVATE T_GLOBAL	{ $$ = GLOBAL_PRIVATE; }
;

wraps: %empty { $$ = false; } | '%' { $$ = true; };

size: %empty { $$ = NULL; } | '[' number ']' { $$ = $2; };

initial: %empty { $$ = NULL; } | '=' literal { $$ = $2; };

/* Functions */

function:
  signature block			{ $$ = $1; $$->body = $2; }
| signature embedded			{ $$ = $1; $$->embedded = $2; }
| signature T_RUNTIME '(' arguments ')'	{ $$ = $1; $$->runtime = node_runtime(p, @2, $1, $4); }
;

signature:
  T_FUNCTION T_NAME type '(' parameters ')'
	{ $$ = $5; $$->name = $2; $$->type = $3; $$->span = @2; }
| T_FUNCTION T_NAME type '(' parameters ')' ':' number
	{
		$$ = $5; $$->name = $2; $$->type = $3; $$->span = @2;
		$$->has_priority = true;
		$$->priority = $8->number;
	}
;

parameters:
  %empty { $$ = arena_new(p->arena, struct function_decl); }
| some_parameters
| some_parameters ','
;

some_parameters:
  parameter
	{ $$ = arena_new(p->arena, struct function_decl); vec_push(p->arena, &$$->parameters, $1); }
| some_parameters ',' parameter
	{ $$ = $1; vec_push(p->arena, &$$->parameters, $3); }
;

parameter: T_NAME type { $$ = (struct parameter){ $1, $2, @1 }; };

type:
  %empty		{ $$ = TYPE_UNKNOWN; }
| ':' T_LONG_TYPE	{ $$ = TYPE_LONG; }
| ':' T_STRING_TYPE	{ $$ = TYPE_STRING; }
;

/* Statements */

block: '{' stmts '}' { $$ = $2; $$->span = @$; };

stmts:
  %empty	{ $$ = stmt_new(p->arena, STMT_BLOCK, @$); }
| stmts stmt	{ $$ = $1; vec_push(p->arena, &$$->body, $2); }
;

stmt:
  simple %prec STOP
| simple ';'
| ';'					{ $$ = stmt_new(p->arena, STMT_BLOCK, @$); }
| block
| T_IF '(' expr ')' stmt %prec STOP	{ $$ = node_stmt(p, STMT_IF, @1, $3, $5, NULL); }
| T_IF '(' expr ')' stmt T_ELSE stmt	{ $$ = node_stmt(p, STMT_IF, @1, $3, $5, $7); }
| T_WHILE '(' expr ')' stmt		{ $$ = node_loop(p, @1, NULL, $3, NULL, $5); }
| T_FOR '(' optional_expr ';' optional_expr ';' optional_expr ')' stmt
	{ $$ = node_loop(p, @1, $3, $5, $7, $9); }
| T_FOREACH '(' loop_head T_IN array slice sort_extractor optional_order limit ')' stmt
	{
		loop_sort(p, $3, $7 ? @7 : @8, $8, 0, $7);
		$$ = node_foreach(p, @1, $3, $5, $6, $9, $11);
	}
| T_TRY block T_CATCH message block	{ $$ = node_stmt(p, STMT_TRY, @1, $4, $2, $5); }
;

simple:
  expr %prec STOP		{ $$ = stmt_of_expr(p->arena, $1); }
| T_RETURN expr %prec STOP	{ $$ = node_stmt(p, STMT_RETURN, @1, $2, NULL, NULL); }
| T_BARE_RETURN			{ $$ = stmt_new(p->arena, STMT_RETURN, @$); }
| T_DELETE expr %prec STOP	{ $$ = node_delete(p, @$, $2); }
| T_NEXT			{ $$ = stmt_new(p->arena, STMT_NEXT, @$); }
| T_BREAK			{ $$ = stmt_new(p->arena, STMT_BREAK, @$); }
| T_CONTINUE			{ $$ = stmt_new(p->arena, STMT_CONTINUE, @$); }
;

optional_expr: %empty { $$ = NULL; } | expr;

message: %empty { $$ = NULL; } | '(' variable ')' { $$ = $2; };

loop_head:
  loop_keys
| loop_variable '=' loop_keys
	{ $$ = $3; $$->value = $1.variable; loop_sort(p, $$, @1, $1.order, 0, NULL); }
;

loop_keys: loop_variable { $$ = loop_add_key(p, NULL, $1); } | '[' some_loop_keys ']' { $$ = $2; };

some_loop_keys:
  loop_variable				{ $$ = loop_add_key(p, NULL, $1); }
| some_loop_keys ',' loop_variable	{ $$ = loop_add_key(p, $1, $3); }
;

loop_variable: variable optional_order { $$ = (struct loop_variable){ $1, $2 }; };

order: '+' { $$ = SORT_ASCENDING; } | '-' { $$ = SORT_DESCENDING; };

optional_order: %empty { $$ = SORT_NONE; } | order;

sort_extractor: %empty { $$ = NULL; } | T_OPERATOR;

slice: %empty { $$ = NO_EXPRS; } | '[' keys ']' { $$ = $2; };

limit: %empty { $$ = NULL; } | T_LIMIT expr { $$ = $2; };

/* Expressions */

expr:
  operand
| expr '=' expr			{ $$ = expr_assign(p->arena, $1, $3); }
| expr T_ASSIGN expr		{ $$ = node_with_op(p, EXPR_ASSIGN, $2, @$, $1, $3); }
| expr '?' expr ':' expr	{ $$ = expr_new(p->arena, EXPR_TERNARY, @$, $1, $3, $5, NULL); }
| expr T_OR expr		{ $$ = BINARY(OP_OR, $1, $3); }
| expr T_AND expr		{ $$ = BINARY(OP_AND, $1, $3); }
| expr '|' expr			{ $$ = BINARY(OP_BIT_OR, $1, $3); }
| expr '^' expr			{ $$ = BINARY(OP_BIT_XOR, $1, $3); }
| expr '&' expr			{ $$ = BINARY(OP_BIT_AND, $1, $3); }
| expr T_IN array		{ $$ = expr_new(p->arena, EXPR_IN, @$, $3, $1, NULL); }
| '[' keys ']' T_IN array	{ $$ = node_keyed(p, EXPR_IN, @$, $5, $2); }
| '[' keys ']' %prec STOP	{ $$ = node_lone_key(p, @$, $2); }
| expr T_COMPARE expr		{ $$ = node_compare(p, $2, $1, $3); }
| expr T_SHIFT expr		{ $$ = BINARY($2, $1, $3); }
| expr '.' expr			{ $$ = BINARY(OP_CONCAT, $1, $3); }
| expr '+' expr			{ $$ = BINARY(OP_ADD, $1, $3); }
| expr '-' expr			{ $$ = BINARY(OP_SUBTRACT, $1, $3); }
| expr '*' expr			{ $$ = BINARY(OP_MULTIPLY, $1, $3); }
| expr '/' expr			{ $$ = BINARY(OP_DIVIDE, $1, $3); }
| expr '%' expr			{ $$ = BINARY(OP_REMAINDER, $1, $3); }
| '-' expr %prec UNARY		{ $$ = node_negate(p, @$, $2); }
| '+' expr %prec UNARY		{ $$ = node_with_op(p, EXPR_UNARY, OP_PLUS, @$, $2, NULL); }
| '!' expr %prec UNARY		{ $$ = node_with_op(p, EXPR_UNARY, OP_NOT, @$, $2, NULL); }
| '~' expr %prec UNARY		{ $$ = node_with_op(p, EXPR_UNARY, OP_COMPLEMENT, @$, $2, NULL); }
;

operand:
  value %prec STOP
| value T_STEP			{ $$ = node_with_op(p, EXPR_POSTFIX, $2, @$, $1, NULL); }
| T_STEP value %prec STOP	{ $$ = node_with_op(p, EXPR_PREFIX, $1, @$, $2, NULL); }
| '&' value %prec STOP		{ $$ = expr_new(p->arena, EXPR_ADDRESS, @$, $2, NULL); }
;

value:
  T_NUMBER			{ $$ = expr_number(p->arena, @$, $1); }
| T_STRING			{ $$ = expr_string(p->arena, @$, $1); }
| T_CONTEXT			{ $$ = node_context(p, @$, $1); }
| embedded
| array %prec STOP
| array '[' keys ']'		{ $$ = node_keyed(p, EXPR_INDEX, @$, $1, $3); }
| T_NAME '(' arguments ')'	{ $$ = node_call(p, @$, $1, $3); }
| T_OPERATOR '(' arguments ')'	{ $$ = node_operator(p, @$, $1, $3); }
| '(' expr ')'			{ $$ = $2; }
| value T_ARROW T_MEMBER	{ $$ = node_member(p, @$, $1, $3); }
| value '[' expr ']'		{ $$ = expr_new(p->arena, EXPR_ELEMENT, @$, $1, $3, NULL); }
| value T_PRETTY		{ $$ = node_pretty(p, @$, $1, $2); }
;

array: variable | histogram;

variable: T_NAME %prec STOP { $$ = node_named(p, EXPR_VARIABLE, @$, $1); };

histogram: T_HISTOGRAM '(' arguments ')' { $$ = node_operator(p, @$, $1, $3); };

arguments: %empty { $$ = NO_EXPRS; } | some_arguments;

some_arguments:
  expr				{ $$ = list_with(p, NO_EXPRS, $1); }
| some_arguments ',' expr	{ $$ = list_with(p, $1, $3); }
;

keys: key { $$ = list_with(p, NO_EXPRS, $1); } | keys ',' key { $$ = list_with(p, $1, $3); };

key: expr | '*' { $$ = expr_new(p->arena, EXPR_WILDCARD, @$, NULL); };

%%

static int yyreport_syntax_error(const yypcontext_t *context, struct parser *p)
{
	yysymbol_kind_t symbols[YYNTOKENS];
	int kinds[YYNTOKENS];
	int count = yypcontext_expected_tokens(context, symbols, YYNTOKENS);
	size_t found = 0;

	for (int kind = 0; kind <= YYMAXUTOK; kind++)
		for (int i = 0; i < count; i++)
			if (YYTRANSLATE(kind) == symbols[i])
				kinds[found++] = kind;
	report_unexpected(p, kinds, found);
	return 0;
}

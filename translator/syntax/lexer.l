/* Text to lexemes.  Nothing is reported here: a flaw may be in a branch that is dropped. */
%top{
#include "translator/syntax/grammar.h"
}

%option reentrant prefix="lexer_" extra-type="struct scan *"
%option 8bit full never-interactive nodefault warn
%option noyywrap noinput nounput noyyalloc noyyrealloc

%{
struct scan {
	struct buffer *out;
	uint32_t start, end; /* of the match */
	bool touches, starts_line;
};

static bool add(struct scan *scan, int kind, int detail);

#define YY_USER_ACTION yyextra->start = yyextra->end, yyextra->end += yyleng;
#define ADD(kind, detail) if (!add(yyextra, kind, detail)) return 1
%}

WORD		[A-Za-z0-9_$]
COMMENT_TEXT	([^*]|\*+[^*/])*
C_TEXT		([^%]|%+[^%}])*
STRING_TEXT	([^"\\\n]|\\.|\\\r?\n)*
CURLY		\xe2\x80[\x98\x99\x9c-\x9e]|[\x91-\x94]
TRAIL		[\x80-\xbf]

%%

[ \t\r\f\v]+			|
("#"|"//").*			|
"/*"{COMMENT_TEXT}\*+"/"	|
\xef\xbb\xbf			yyextra->touches = false;
\n				yyextra->touches = false; yyextra->starts_line = true;

"probe"		ADD(T_PROBE, 0);
"global"	ADD(T_GLOBAL, 0);
"private"	ADD(T_PRIVATE, 0);
"function"	ADD(T_FUNCTION, 0);
"if"		ADD(T_IF, 0);
"else"		ADD(T_ELSE, 0);
"for"		ADD(T_FOR, 0);
"foreach"	ADD(T_FOREACH, 0);
"in"		ADD(T_IN, 0);
"limit"		ADD(T_LIMIT, 0);
"return"	ADD(T_RETURN, 0);
"delete"	ADD(T_DELETE, 0);
"while"		ADD(T_WHILE, 0);
"break"		ADD(T_BREAK, 0);
"continue"	ADD(T_CONTINUE, 0);
"next"		ADD(T_NEXT, 0);
"string"	ADD(T_STRING_TYPE, 0);
"long"		ADD(T_LONG_TYPE, 0);
"try"		ADD(T_TRY, 0);
"catch"		ADD(T_CATCH, 0);

[A-Za-z_]{WORD}*		ADD(T_NAME, 0);
"$"([0-9][A-Za-z0-9_]*|"#")	|
"@"([0-9]+|"#")			ADD(T_ARGUMENT, 0);
"$"|"$$"			ADD(T_PRETTY, 0);
"$"[A-Za-z_$]{WORD}*		ADD(T_CONTEXT, 0);
"@"[A-Za-z_]{WORD}*		ADD(T_OPERATOR, 0);
[0-9][A-Za-z0-9]*		ADD(T_NUMBER, 0);
\"{STRING_TEXT}\"		ADD(T_STRING, 0);
"%{"{C_TEXT}%+"}"		ADD(T_EMBEDDED, 0);

"%("	ADD(T_OPEN, 0);
"%?"	ADD(T_THEN, 0);
"%:"	ADD(T_OTHERWISE, 0);
"%)"	ADD(T_CLOSE, 0);

"+="	ADD(T_ASSIGN, OP_ADD);
"-="	ADD(T_ASSIGN, OP_SUBTRACT);
"*="	ADD(T_ASSIGN, OP_MULTIPLY);
"/="	ADD(T_ASSIGN, OP_DIVIDE);
"%="	ADD(T_ASSIGN, OP_REMAINDER);
"<<="	ADD(T_ASSIGN, OP_SHIFT_LEFT);
">>="	ADD(T_ASSIGN, OP_SHIFT_RIGHT);
">>>="	ADD(T_ASSIGN, OP_SHIFT_RIGHT_UNSIGNED);
"&="	ADD(T_ASSIGN, OP_BIT_AND);
"|="	ADD(T_ASSIGN, OP_BIT_OR);
"^="	ADD(T_ASSIGN, OP_BIT_XOR);
".="	ADD(T_ASSIGN, OP_CONCAT);
"<<<"	ADD(T_ASSIGN, OP_SAMPLE);
"=="	ADD(T_COMPARE, OP_EQUAL);
"!="	ADD(T_COMPARE, OP_NOT_EQUAL);
"<"	ADD(T_COMPARE, OP_LESS);
"<="	ADD(T_COMPARE, OP_LESS_EQUAL);
">"	ADD(T_COMPARE, OP_GREATER);
">="	ADD(T_COMPARE, OP_GREATER_EQUAL);
"=~"	ADD(T_COMPARE, OP_MATCH);
"!~"	ADD(T_COMPARE, OP_NOT_MATCH);
"<<"	ADD(T_SHIFT, OP_SHIFT_LEFT);
">>"	ADD(T_SHIFT, OP_SHIFT_RIGHT);
">>>"	ADD(T_SHIFT, OP_SHIFT_RIGHT_UNSIGNED);
"++"	ADD(T_STEP, OP_ADD);
"--"	ADD(T_STEP, OP_SUBTRACT);
"&&"	ADD(T_AND, 0);
"||"	ADD(T_OR, 0);
"->"	ADD(T_ARROW, 0);
[-+*/%&|^~!=?:.,;(){}\[\]]	ADD(yytext[0], 0);

\"{STRING_TEXT}\\?			ADD(T_BAD, FLAW_OPEN_STRING);
"/*"{COMMENT_TEXT}\**			ADD(T_BAD, FLAW_OPEN_COMMENT);
"%{"{C_TEXT}%*				ADD(T_BAD, FLAW_OPEN_C);
({CURLY})[^\n"\xe2\x91-\x94]*({CURLY}|\")?	ADD(T_BAD, FLAW_CURLY_QUOTE);
'[^'\n]*'?				ADD(T_BAD, FLAW_SINGLE_QUOTE);
[\xc2-\xdf]{TRAIL}			|
[\xe0-\xef]{TRAIL}{2}			|
[\xf0-\xf4]{TRAIL}{3}			|
.					ADD(T_BAD, FLAW_CHARACTER);

%%

static bool add(struct scan *scan, int kind, int detail)
{
	struct lexeme lexeme = {
		.offset = scan->start,
		.length = scan->end - scan->start,
		.kind = kind,
		.detail = detail,
		.touches = scan->touches,
		.starts_line = scan->starts_line,
	};

	buffer_add(scan->out, &lexeme, sizeof(lexeme));
	scan->touches = true;
	scan->starts_line = false;
	return scan->out->length <= SYNTAX_MOST_TOKENS * sizeof(lexeme);
}

void *yyalloc(yy_size_t size, yyscan_t scanner)
{
	return yyrealloc(NULL, size, scanner);
}

void *yyrealloc(void *old, yy_size_t size, yyscan_t scanner)
{
	(void)scanner;
	return xrealloc(old, size);
}

bool lex(const char *text, uint32_t length, struct buffer *out)
{
	struct scan scan = { .out = out, .starts_line = true };
	yyscan_t scanner;

	yylex_init_extra(&scan, &scanner);
	yy_scan_bytes(text, (int)length, scanner);
	bool complete = yylex(scanner) == 0;

	yylex_destroy(scanner);
	return complete;
}

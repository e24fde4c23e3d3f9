libtranslator_a_SOURCES += \
	%D%/conditions.c \
	%D%/encoding.c \
	%D%/event.c \
	%D%/event.h \
	%D%/feed.c \
	%D%/items.c \
	%D%/literals.c \
	%D%/mistakes.c \
	%D%/nodes.c \
	%D%/options.c \
	%D%/parser.h \
	%D%/preprocess.c \
	%D%/preprocess.h \
	%D%/runs.c \
	%D%/runtime_operations.c \
	%D%/runtime_operations.h \
	%D%/syntax.h \
	%D%/tables.c \
	%D%/token.h \
	%D%/tree.c \
	%D%/tree.h \
	%D%/type.h \
	%D%/unparse.c \
	%D%/unparse.h \
	%D%/unparse_expr.c

# Automake's own rules for these would put the generated C in the source tree's distribution, and
# cannot say that other objects need the parser's header.
syntax_generated = %D%/grammar.c %D%/grammar.h %D%/lexer.c
nodist_libtranslator_a_SOURCES = $(syntax_generated)
BUILT_SOURCES += $(syntax_generated)
CLEANFILES += $(syntax_generated)
EXTRA_DIST += %D%/grammar.y %D%/lexer.l

%D%/grammar.c: %D%/grammar.y
	$(AM_V_GEN)$(MKDIR_P) %D% && \
		$(YACC:-y=) -Wall -Werror --header=%D%/grammar.h -o $@ $(srcdir)/%D%/grammar.y
%D%/grammar.h: %D%/grammar.c
	@test -f $@ || { rm -f %D%/grammar.c && $(MAKE) $(AM_MAKEFLAGS) %D%/grammar.c; }
%D%/lexer.c: %D%/lexer.l
	$(AM_V_GEN)$(MKDIR_P) %D% && $(LEX) -o $@ $(srcdir)/%D%/lexer.l

%D%/conditions.$(OBJEXT) %D%/feed.$(OBJEXT) %D%/lexer.$(OBJEXT) %D%/literals.$(OBJEXT) \
%D%/mistakes.$(OBJEXT) %D%/preprocess.$(OBJEXT) %D%/runs.$(OBJEXT): %D%/grammar.h

check_PROGRAMS += testsuite/unit/syntax testsuite/unit/round_trip
TESTS += testsuite/unit/syntax testsuite/unit/round_trip
testsuite_unit_syntax_SOURCES = testsuite/unit/syntax.c testsuite/unit/parsing.h
testsuite_unit_syntax_LDADD = $(ALL_LIBS) $(CMOCKA_LIBS)
testsuite_unit_round_trip_SOURCES = testsuite/unit/round_trip.c
testsuite_unit_round_trip_LDADD = $(ALL_LIBS) $(CMOCKA_LIBS)

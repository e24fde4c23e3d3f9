noinst_LIBRARIES += libtools.a
libtools_a_SOURCES = \
	%D%/flags.c \
	%D%/tool.c \
	%D%/tool.h

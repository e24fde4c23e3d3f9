libcommon_a_SOURCES += \
	%D%/encoding.c \
	%D%/encoding.h \
	%D%/flags.c \
	%D%/flags.h \
	%D%/globs.c \
	%D%/globs.h \
	%D%/quote.c \
	%D%/quote.h \
	%D%/decimal.h \
	%D%/script_options.c \
	%D%/script_options.h \
	%D%/spelling.c \
	%D%/spelling.h

libloader_a_SOURCES += \
	%D%/addresses.c \
	%D%/backend.h \
	%D%/globals.c \
	%D%/globals.h \
	%D%/options.c \
	%D%/program.c \
	%D%/program.h

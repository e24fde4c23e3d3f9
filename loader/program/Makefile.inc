libloader_a_SOURCES += \
	%D%/backend.h \
	%D%/globals.c \
	%D%/globals.h \
	%D%/program.c \
	%D%/program.h

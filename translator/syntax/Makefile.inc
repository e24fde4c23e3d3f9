libtranslator_a_SOURCES += \
	%D%/syntax.h \
	%D%/tree.c \
	%D%/tree.h

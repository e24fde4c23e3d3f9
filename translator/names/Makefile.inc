libtranslator_a_SOURCES += \
	%D%/bind.c \
	%D%/constants.c \
	%D%/names.h \
	%D%/uses.c \
	%D%/uses.h

libloader_a_SOURCES += \
	%D%/bulk.c \
	%D%/bulk.h \
	%D%/json.c \
	%D%/json.h \
	%D%/output.c \
	%D%/output.h \
	%D%/rotation.c \
	%D%/rotation.h \
	%D%/rows.c \
	%D%/rows.h \
	%D%/text.c \
	%D%/text.h

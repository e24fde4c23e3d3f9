libloader_a_SOURCES += \
	%D%/access.c \
	%D%/access.h \
	%D%/exposition.c \
	%D%/exposition.h \
	%D%/gate.c \
	%D%/gate.h \
	%D%/http.c \
	%D%/http.h \
	%D%/metrics.c \
	%D%/metrics.h \
	%D%/names.c

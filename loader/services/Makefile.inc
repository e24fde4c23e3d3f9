libloader_a_SOURCES += \
	%D%/cgroup.c \
	%D%/containers.c \
	%D%/input.c \
	%D%/namesakes.c \
	%D%/namespaces.c \
	%D%/remote_id.c \
	%D%/remote_id.h \
	%D%/stacks.c \
	%D%/table.c \
	%D%/table.h \
	%D%/user_files.c \
	%D%/zone.c

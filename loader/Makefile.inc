libcommon_a_SOURCES += common/module_image.c common/module_image.h

libloader_a_SOURCES += \
	%D%/backends/backends.c \
	%D%/backends/backends.h \
	%D%/backends/module/addresses.c \
	%D%/backends/module/buffers.c \
	%D%/backends/module/control.c \
	%D%/backends/module/control.h \
	%D%/backends/module/detached.c \
	%D%/backends/module/file.c \
	%D%/backends/module/module.c \
	%D%/backends/module/module.h \
	%D%/cgroup.c \
	%D%/children.c \
	%D%/children.h \
	%D%/daemon.c \
	%D%/daemon.h \
	%D%/detach.c \
	%D%/detach.h \
	%D%/globals.c \
	%D%/globals.h \
	%D%/input.c \
	%D%/json.c \
	%D%/json.h \
	%D%/metrics/access.c \
	%D%/metrics/access.h \
	%D%/metrics/exposition.c \
	%D%/metrics/exposition.h \
	%D%/metrics/gate.c \
	%D%/metrics/gate.h \
	%D%/metrics/http.c \
	%D%/metrics/http.h \
	%D%/metrics/metrics.c \
	%D%/metrics/metrics.h \
	%D%/metrics/names.c \
	%D%/namesakes.c \
	%D%/notify.c \
	%D%/notify.h \
	%D%/output.c \
	%D%/output.h \
	%D%/program/backend.h \
	%D%/program/program.c \
	%D%/program/program.h \
	%D%/remote_id.c \
	%D%/render.c \
	%D%/render.h \
	%D%/report.c \
	%D%/report.h \
	%D%/rotation.c \
	%D%/rotation.h \
	%D%/services.c \
	%D%/services.h \
	%D%/session.c \
	%D%/session.h \
	%D%/signals.c \
	%D%/signals.h \
	%D%/sink.h \
	%D%/stream.c \
	%D%/stream.h \
	%D%/text.c \
	%D%/text.h \
	%D%/user_files.c \
	%D%/zone.c

bin_PROGRAMS += staprun
staprun_SOURCES = %D%/staprun.c
staprun_LDADD = libloader.a libcommon.a $(DW_LIBS) $(ELF_LIBS) -lz $(MNL_LIBS) $(NETTLE_LIBS) -lpthread

check_PROGRAMS += testsuite/unit/loader
TESTS += testsuite/unit/loader
testsuite_unit_loader_SOURCES = testsuite/unit/loader.c testsuite/unit/seeded.h
testsuite_unit_loader_LDADD = $(ALL_LIBS) $(CMOCKA_LIBS)

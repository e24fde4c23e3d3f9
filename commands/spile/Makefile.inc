bin_PROGRAMS += spile
spile_SOURCES = %D%/main.c

if ONE_FILE
# Each program becomes one object that shows only its main, under a name of its own.
LINKED_MAINS = $(patsubst %,%D%/%.linked.o,stap staprun stap_profile stap_record stap_merge stap_agent)
%D%/stap.linked.o: $(stap_OBJECTS)
%D%/staprun.linked.o: $(staprun_OBJECTS)
%D%/stap_profile.linked.o: $(stap_profile_OBJECTS)
%D%/stap_record.linked.o: $(stap_record_OBJECTS)
%D%/stap_merge.linked.o: $(stap_merge_OBJECTS)
%D%/stap_agent.linked.o: $(stap_agent_OBJECTS)
$(LINKED_MAINS): %D%/%.linked.o:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(CC) -r -nostdlib -o $@ $^ && \
	$(OBJCOPY) --redefine-sym main=$*_main --keep-global-symbol $*_main $@

spile_LDFLAGS = -static-pie -Wl,--gc-sections,-z,relro,-z,now
spile_LDADD = $(LINKED_MAINS) libprofile.a libtools.a $(ALL_LIBS) -lmicrohttpd -lbz2

# See common/files/carried.h.  Like the manual's pages, it is made on every build.
tar_of = tar -cf - --format=ustar --owner=0 --group=0 --numeric-owner --mtime=@0 --mode=go=
carried.tar: stap-vm-init NOTICES tapsets-may-have-changed | syscall-tables
	$(AM_V_GEN)rm -rf carried && mkdir carried && \
	for folders in $(DATA_FOLDERS); do \
		$(list_sources) | grep -v '/Makefile\.inc$$' | LC_ALL=C sort | \
		$(tar_of) -C '$(srcdir)' -T - | gzip -9n >carried/$$folders; \
	done && \
	for file in stap-vm-init NOTICES; do $(tar_of) $$file | gzip -9n >carried/$$file; done && \
	$(tar_of) -C carried $(DATA_FOLDERS) stap-vm-init NOTICES >$@
common/files/carried.$(OBJEXT): carried.tar

one-file: $(BUILT_SOURCES)
	@$(MAKE) $(AM_MAKEFLAGS) spile
else
spile_LDADD = libcommon.a
endif

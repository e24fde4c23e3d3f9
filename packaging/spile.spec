# For Fedora, and for RHEL 9 and its kin with CRB and EPEL.  Build it from the archive that
# "make dist" writes: rpmbuild -tb spile-VERSION.tar.gz

# Debian's rpm has no such macro.
%{!?_unitdir: %global _unitdir /usr/lib/systemd/system}

# The runtime's sources are data here, and the single file must keep its checksum.
%global __requires_exclude_from ^%{_datadir}/spile/
%global __brp_mangle_shebangs_exclude_from ^%{_datadir}/spile/

Name:           spile
Version:        0.1
Release:        1%{?dist}
Summary:        SystemTap-compatible tracer, profiler and trace recorder
License:        GPL-2.0-only
Source0:        spile-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  gcc make bison flex clang glibc-static pkgconf-pkg-config systemd-rpm-macros
BuildRequires:  binutils-devel elfutils-devel libbpf-devel libmicrohttpd-devel libmnl-devel
BuildRequires:  libzstd-devel lz4-devel nettle-devel xz-devel zlib-devel zydis-devel
Requires:       spile-runtime = %{version}-%{release}
Recommends:     binutils gcc make kernel-devel
Conflicts:      systemtap-client systemtap-devel

%description
Spile turns a probe script into a kernel module or into BPF, and runs it. This
package has the translator, stap, with its tapsets and examples. A module needs
a compiler and the kernel's headers. BPF needs neither.

%package runtime
Summary:        Loader for tracing modules that spile has built
Recommends:     libmicrohttpd
Conflicts:      systemtap-runtime

%description runtime
This is all that a production host needs to run a module built elsewhere by
"stap -p4" or sent by "stap --remote": staprun, the readers of profiles and
traces, and a systemd unit that keeps a module running.

%prep
%setup -q

%build
# binutils-devel has libiberty's headers in no folder of their own.
if [ -f %{_includedir}/demangle.h ]; then
	mkdir -p headers/libiberty
	ln -sf %{_includedir}/demangle.h headers/libiberty
fi
%configure --disable-werror CPPFLAGS="-I$PWD/headers"
%make_build

%install
%make_install systemdunitdir=%{_unitdir} STATIC_FILES=none
mkdir -p %{buildroot}%{_localstatedir}/cache/spile

%preun runtime
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
	systemctl stop 'spile@*.service' || true
fi

%postun
if [ "$1" = 0 ]; then
	rm -rf %{_localstatedir}/cache/spile
fi

%files
%doc README.md docs
%{_bindir}/stap
%{_bindir}/stap-vm-init
%{_datadir}/spile
%{_datadir}/bash-completion/completions/stap
%{_mandir}/man1/spile-*
%{_mandir}/man1/stap.1*
%{_mandir}/man[37]/*
%{_mandir}/man8/stap-vm-init.8*
%dir %{_localstatedir}/cache/spile

%files runtime
%license COPYING
%{_bindir}/spile
%{_bindir}/staprun
%{_bindir}/stap-agent
%{_bindir}/stap-profile
%{_bindir}/stap-merge
%{_bindir}/stap-record
%{_libexecdir}/spile
%{_unitdir}/spile@.service
%{_datadir}/bash-completion/completions/spile
%{_datadir}/bash-completion/completions/stap?*
%{_mandir}/man1/spile.1*
%{_mandir}/man1/stap-*
%{_mandir}/man8/spile-service.8*
%{_mandir}/man8/staprun.8*
%{_mandir}/man8/stap-agent.8*
%dir %{_sysconfdir}/spile

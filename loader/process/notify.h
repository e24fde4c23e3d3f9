/* What a service manager wants to hear. */
#ifndef LOADER_PROCESS_NOTIFY_H
#define LOADER_PROCESS_NOTIFY_H

/* Tells systemd that the probes are armed, if it started us as a service of Type=notify. */
void notify_ready(void);

#endif

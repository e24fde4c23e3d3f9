/* The return addresses that our own return probes have taken off a stack, for a kernel whose
 * unwinder does not put them back.  A slot is where one was; one may be forgotten.  Context: any.
 */
#ifndef STP_SYMBOLS_CAUGHT_H
#define STP_SYMBOLS_CAUGHT_H

/* At a function's entry, before the kernel has caught its return. */
void stp_note_caught(unsigned long slot);
void stp_forget_caught(unsigned long slot);

/* What belongs in a slot that holds `found`. */
unsigned long stp_uncaught(unsigned long slot, unsigned long found);

#endif

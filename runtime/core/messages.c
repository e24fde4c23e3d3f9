/* Errors and notices on their way to the loader.  They have a queue of their own, so that full
 * buffers neither delay nor lose them, and it takes no lock, so that an NMI can post one. */
#include <linux/stdarg.h>

#include "transport/transport.h"

#include <linux/kernel.h>

#define SLOTS 64
#define KEPT_FOR_VITAL 8

struct slot {
	u32 ready;
	union {
		struct stp_message message;
		char bytes[STP_MESSAGE_SIZE];
	};
};

static struct slot slots[SLOTS];
static u64 claimed, taken, lost;
static u32 start_error_posted;

static struct slot *claim_slot(int vital)
{
	u64 room = vital ? SLOTS : SLOTS - KEPT_FOR_VITAL;
	u64 index = __atomic_load_n(&claimed, __ATOMIC_RELAXED);

	do {
		if ((s64)(index - __atomic_load_n(&taken, __ATOMIC_ACQUIRE)) >= (s64)room) {
			__atomic_fetch_add(&lost, 1, __ATOMIC_RELAXED);
			return NULL;
		}
	} while (!__atomic_compare_exchange_n(&claimed, &index, index + 1, 0, __ATOMIC_RELAXED,
					      __ATOMIC_RELAXED));
	return &slots[index % SLOTS];
}

STP_PRINTF_LIKE(4, 0)
static void post(enum stp_message_kind kind, int vital, const struct stp_context *places,
		 const char *format, va_list args)
{
	struct slot *slot = claim_slot(vital);

	if (!slot)
		return;
	slot->message.kind = kind;
	slot->message.place = places ? places->error_place : 0;
	slot->message.script_place = places ? places->error_script_place : 0;
	vsnprintf(slot->bytes + sizeof(slot->message), STP_MESSAGE_SIZE - sizeof(slot->message),
		  format, args);
	__atomic_store_n(&slot->ready, 1, __ATOMIC_RELEASE);
	stp_wake_loader();
}

void stp_post(enum stp_message_kind kind, int vital, const struct stp_context *places,
	      const char *format, ...)
{
	va_list args;

	va_start(args, format);
	post(kind, vital, places, format, args);
	va_end(args);
}

void stp_notice(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	post(STP_MESSAGE_WARNING, 0, NULL, format, args);
	va_end(args);
}

int stp_start_error(int code, const char *format, ...)
{
	va_list args;

	if (__atomic_exchange_n(&start_error_posted, 1, __ATOMIC_RELAXED))
		return code;
	va_start(args, format);
	post(STP_MESSAGE_ERROR, 1, NULL, format, args);
	va_end(args);
	return code;
}

const struct stp_message *stp_message_peek(void)
{
	struct slot *slot = &slots[__atomic_load_n(&taken, __ATOMIC_RELAXED) % SLOTS];

	return __atomic_load_n(&slot->ready, __ATOMIC_ACQUIRE) ? &slot->message : NULL;
}

void stp_message_drop(void)
{
	slots[taken % SLOTS].ready = 0;
	__atomic_store_n(&taken, taken + 1, __ATOMIC_RELEASE);
}

u64 stp_messages_lost(void)
{
	return __atomic_load_n(&lost, __ATOMIC_RELAXED);
}

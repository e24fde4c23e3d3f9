/* Errors and notices on their way to the loader.  They have a queue of their own, so that full
 * buffers neither delay nor lose them, and it takes no lock, so that an NMI can post one. */
#include "compat/basics.h"
#include "core/buffers.h"
#include "stp_marks.h"

#define SLOTS 64
#define SLOT_SIZE 1024
#define KEPT_FOR_VITAL 8

/* A script's error takes as many slots as it needs, which may run past the last. */
#define LONGEST_ERROR 4095
#define MOST_SLOTS                                                                                 \
	DIV_ROUND_UP(sizeof(struct stp_message) + STP_MARKED_SIZE(LONGEST_ERROR + 2), SLOT_SIZE)

static char slots[(SLOTS + MOST_SLOTS - 1) * SLOT_SIZE] __aligned(8);
static u32 sizes[SLOTS]; /* of the message that starts in each, once it is ready */
static u64 claimed, taken, lost;
static u32 start_error_posted;

static struct stp_message *message_at(u64 index)
{
	return (struct stp_message *)(slots + index % SLOTS * SLOT_SIZE);
}

/* The acquire pairs with stp_message_drop(). */
static struct stp_message *claim(u32 size, int vital)
{
	u64 room = vital ? SLOTS : SLOTS - KEPT_FOR_VITAL, count = DIV_ROUND_UP(size, SLOT_SIZE);
	u64 index = __atomic_load_n(&claimed, __ATOMIC_RELAXED);

	do {
		if ((s64)(index + count - __atomic_load_n(&taken, __ATOMIC_ACQUIRE)) > (s64)room) {
			__atomic_fetch_add(&lost, 1, __ATOMIC_RELAXED);
			return NULL;
		}
	} while (!__atomic_compare_exchange_n(&claimed, &index, index + count, 0, __ATOMIC_RELAXED,
					      __ATOMIC_RELAXED));
	return message_at(index);
}

/* The release pairs with stp_message_size(). */
static void publish(struct stp_message *message, enum stp_message_kind kind,
		    const struct stp_context *places, u32 size)
{
	message->kind = kind;
	message->place = places ? places->error_place : 0;
	message->script_place = places ? places->error_script_place : 0;
	__atomic_store_n(&sizes[((char *)message - slots) / SLOT_SIZE], size, __ATOMIC_RELEASE);
	stp_wake_loader();
}

STP_PRINTF_LIKE(4, 0)
static void post(enum stp_message_kind kind, int vital, const struct stp_context *places,
		 const char *format, va_list args)
{
	struct stp_message *message = claim(SLOT_SIZE, vital);

	if (!message)
		return;
	vsnprintf(message->text, SLOT_SIZE - sizeof(*message), format, args);
	publish(message, kind, places, sizeof(*message) + strlen(message->text) + 1);
}

void stp_post_error(const struct stp_context *c, int vital)
{
	u32 whole = strlen(c->error_text), length = min_t(u32, whole, LONGEST_ERROR);
	u32 marks = c->error_origin == STP_MARKED ? STP_MARK_BYTES(length) : 0;
	u32 size = sizeof(struct stp_message) + length + 2 + marks;
	struct stp_message *message = claim(size, vital);

	if (!message)
		return;
	memcpy(message->text, c->error_text, length);
	message->text[length] = '\0';
	message->text[length + 1] = (char)c->error_origin;
	memcpy(message->text + length + 2, c->error_text + whole + 1, marks);
	if (length < whole)
		memcpy(message->text + length - 3, "...", 3);
	publish(message, STP_MESSAGE_ERROR, c, size);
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

/* The acquire pairs with publish(). */
u32 stp_message_size(void)
{
	return __atomic_load_n(&sizes[__atomic_load_n(&taken, __ATOMIC_RELAXED) % SLOTS],
			       __ATOMIC_ACQUIRE);
}

const struct stp_message *stp_message_peek(void)
{
	return stp_message_size() ? message_at(__atomic_load_n(&taken, __ATOMIC_RELAXED)) : NULL;
}

/* The release pairs with claim(). */
void stp_message_drop(void)
{
	u32 count = DIV_ROUND_UP(stp_message_size(), SLOT_SIZE);

	sizes[taken % SLOTS] = 0;
	__atomic_store_n(&taken, taken + count, __ATOMIC_RELEASE);
}

u64 stp_messages_lost(void)
{
	return __atomic_load_n(&lost, __ATOMIC_RELAXED);
}

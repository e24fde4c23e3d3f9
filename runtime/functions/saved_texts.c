/* The long strings of calls in progress.
 *
 * Nothing tells us of a call that never returns, so each string has a claim that points back at
 * its call's data.  Once that memory has gone to another use, the claim is free for the taking. */
#include "compat/basics.h"
#include "data/rows.h"
#include "stp_lock.h"
#include "stp_marks.h"
#include "stp_saved.h"
#include "stp_values.h"

#define WINDOW 64 /* a claim is within so many places of its hash */
#define USUAL_CLAIMS 16384

static struct stp_text_claim *claims;
static u32 mask, lock;

static bool is_held(const struct stp_text_claim *claim)
{
	const struct stp_text_claim *wanted;

	return claim->owner && stp_try_read_own(&wanted, &claim->owner->claim, sizeof(wanted)) &&
	       wanted == claim;
}

/* Returns the string that is left with no claim. */
static const char *stake_claim(struct stp_saved_text *saved, const char *text)
{
	u32 home = stp_hash_long(0, (long)saved) >> 40;

	for (u32 i = 0; i < WINDOW; i++) {
		struct stp_text_claim *claim = &claims[(home + i) & mask];
		const char *old = claim->text ?: stp_unset_text;

		if (is_held(claim))
			continue;
		*claim = (struct stp_text_claim){ saved, text };
		saved->claim = claim;
		return old;
	}
	return text;
}

/* `text` is NULL if there was no room for it. */
static int claim_or_skip(struct stp_context *c, struct stp_saved_text *saved, const char *text)
{
	if (text && stp_lock_briefly_or_skip(&lock)) {
		text = stake_claim(saved, text);
		stp_end_brief_lock(&lock);
	}
	if (text)
		stp_text_free(c, text);
	if (!saved->claim)
		stp_skip_hit(c, text ? STP_SKIP_NO_SLOT : STP_SKIP_NO_ROOM);
	return !!saved->claim;
}

int stp_save_text(struct stp_context *c, struct stp_saved_text *saved, const char *text,
		  int is_marked)
{
	u32 size = is_marked ? stp_marked_size(text) : stp_string_length(text) + 1;

	saved->claim = NULL;
	if (size <= sizeof(saved->text)) {
		memcpy(saved->text, text, size);
		return 1;
	}
	return claim_or_skip(c, saved, stp_text_replace(c, stp_unset_text, text, is_marked));
}

/* Only the script knows how its data is laid out, but no other word has a claim pointing back. */
static const struct stp_text_claim *claim_at(const void *word)
{
	u64 index = (*(const unsigned long *)word - (unsigned long)claims) / sizeof(*claims);

	return claims && index <= mask && claims[index].owner == word ? &claims[index] : NULL;
}

int stp_has_long_texts(const void *data, u32 size)
{
	for (u32 at = 0; at < size; at += sizeof(void *))
		if (claim_at(data + at))
			return 1;
	return 0;
}

void stp_copy_long_texts(struct stp_context *c)
{
	const void *original = (const void *)c->args[0];

	for (u32 at = 0; at < c->site->saved_size && !c->failed; at += sizeof(void *)) {
		const struct stp_text_claim *claim = claim_at(original + at);
		struct stp_saved_text *saved = c->saved + at;

		if (!claim)
			continue;
		saved->claim = NULL;
		claim_or_skip(c, saved, stp_text_duplicate(c, claim->text));
	}
}

void stp_release_claim(struct stp_context *c, struct stp_saved_text *saved)
{
	const char *text = saved->claim->text;

	if (stp_lock_briefly(&lock)) {
		*saved->claim = (struct stp_text_claim){ 0 };
		stp_end_brief_lock(&lock);
		stp_text_free(c, text);
	}

	/* Without the lock it is left to stake_claim(), which must free it after our last read. */
	__atomic_store_n(&saved->claim, NULL, __ATOMIC_RELEASE);
}

void stp_release_long_texts(struct stp_context *c, void *data, u32 size)
{
	for (u32 at = 0; at < size; at += sizeof(void *))
		if (claim_at(data + at))
			stp_release_claim(c, data + at);
}

static int open_claims(const struct stp_site *sites, u32 count)
{
	mask = roundup_pow_of_two(max_t(u64, 8 * stp_module.limits.return_slots, USUAL_CLAIMS)) - 1;
	claims = stp_alloc((mask + 1ULL) * sizeof(*claims), -1, "the strings of @entry");
	return claims ? 0 : -ENOMEM;
}

static void close_claims(void)
{
	stp_free(claims);
}

STP_PART(saved_texts) = {
	.name = "saved_texts",
	.open = open_claims,
	.close = close_claims,
};

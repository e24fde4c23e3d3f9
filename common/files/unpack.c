#include "common/files/unpack.h"

#include <limits.h>
#include <lz4.h>
#include <lzma.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#define STEP (1 << 20)
#define MOST_UNPACKED (UINT64_C(4) << 30)
#define LZ4_LEGACY_MAGIC 0x184c2102
#define LZ4_LEGACY_BLOCK (8 << 20)

static bool unpack_gzip(const char *data, size_t size, struct buffer *out)
{
	z_stream stream = { .next_in = (Bytef *)data, .avail_in = size };
	int status = size <= UINT_MAX ? inflateInit2(&stream, MAX_WBITS + 16) : Z_DATA_ERROR;

	while (status == Z_OK && out->length < MOST_UNPACKED) {
		stream.next_out = (Bytef *)buffer_reserve(out, STEP);
		stream.avail_out = STEP;
		status = inflate(&stream, Z_NO_FLUSH);
		out->length += STEP - stream.avail_out;
	}
	inflateEnd(&stream);
	return status == Z_STREAM_END;
}

static bool unpack_xz(const char *data, size_t size, struct buffer *out)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret status = lzma_stream_decoder(&stream, MOST_UNPACKED, 0);

	stream.next_in = (const uint8_t *)data;
	stream.avail_in = size;
	while (status == LZMA_OK && out->length < MOST_UNPACKED) {
		stream.next_out = (uint8_t *)buffer_reserve(out, STEP);
		stream.avail_out = STEP;
		status = lzma_code(&stream, LZMA_FINISH);
		out->length += STEP - stream.avail_out;
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END;
}

static bool unpack_zstd(const char *data, size_t size, struct buffer *out)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	ZSTD_inBuffer input = { .src = data, .size = size };
	size_t status = 1;

	while (stream && status != 0 && !ZSTD_isError(status) && out->length < MOST_UNPACKED) {
		ZSTD_outBuffer output = { .dst = buffer_reserve(out, STEP), .size = STEP };

		status = ZSTD_decompressStream(stream, &output, &input);
		out->length += output.pos;
		if (input.pos == input.size && output.pos < output.size)
			break;
	}
	ZSTD_freeDStream(stream);
	return status == 0;
}

/* Blocks, each after its length.  Nothing marks the last, but the kernel appends the full size. */
static bool unpack_lz4(const char *data, size_t size, struct buffer *out)
{
	for (uint32_t length; size > sizeof(length) && out->length < MOST_UNPACKED;) {
		memcpy(&length, data, sizeof(length));
		data += sizeof(length);
		size -= sizeof(length);
		if (length == LZ4_LEGACY_MAGIC)
			continue;
		if (length > size || length > INT_MAX)
			return false;
		int made = LZ4_decompress_safe(data, buffer_reserve(out, LZ4_LEGACY_BLOCK),
					       (int)length, LZ4_LEGACY_BLOCK);

		if (made < 0)
			return false;
		out->length += made;
		data += length;
		size -= length;
	}
	return size <= sizeof(uint32_t);
}

static const struct packing {
	const char *magic;
	bool (*unpack)(const char *data, size_t size, struct buffer *out);
} packings[] = {
	{ "\x1f\x8b\x08", unpack_gzip },
	{ "\xfd\x37\x7a\x58\x5a", unpack_xz },
	{ "\x28\xb5\x2f\xfd", unpack_zstd },
	{ "\x02\x21\x4c\x18", unpack_lz4 },
};

static const struct packing *packing_of(const void *data, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(packings); i++) {
		size_t length = strlen(packings[i].magic);

		if (size >= length && memcmp(data, packings[i].magic, length) == 0)
			return &packings[i];
	}
	return NULL;
}

bool is_packed(const void *data, size_t size)
{
	return packing_of(data, size) != NULL;
}

bool unpack(const void *data, size_t size, struct buffer *out)
{
	const struct packing *packing = packing_of(data, size);

	return packing && packing->unpack(data, size, out);
}

/* Whatever is in a module's buffers is shown as text or JSON, or is refused as damaged. */
#include "loader/output/json.h"
#include "testsuite/fuzz/fuzz.h"
#include "testsuite/fuzz/mock_module.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mock_input input;
	struct output_options output = { 0 };
	struct json_sink json;

	if (mock_input_read(&input, data, size))
		mock_run(&input, "",
			 input.options & 1 ? json_sink_init(&json, &output)
					   : text_sink_init(&json.text, &output));
	return 0;
}

-- The file gets its name only when it is whole, so it needs no journal.
PRAGMA journal_mode = OFF;
BEGIN;
CREATE TABLE report_metadata (key text UNIQUE, value text);
CREATE TABLE devices (
    device_id int UNIQUE, num_y_cores int, num_x_cores int, num_y_compute_cores int,
    num_x_compute_cores int, worker_l1_size int, l1_num_banks int, l1_bank_size int,
    address_at_first_l1_bank int, address_at_first_l1_cb_buffer int,
    num_banks_per_storage_core int, num_compute_cores int, num_storage_cores int,
    total_l1_memory int, total_l1_for_tensors int, total_l1_for_interleaved_buffers int,
    total_l1_for_sharded_buffers int, cb_limit int, rank int);

CREATE TABLE operations (operation_id int UNIQUE, name text, duration float, rank int);
CREATE TABLE operation_arguments (operation_id int, name text, value text, rank int);
CREATE TABLE operation_executions (
    execution_id int, operation_id int, device_id int, physical_device_id int, runtime_id int,
    global_call_count int, command_queue_id int, rank int);
CREATE TABLE captured_graph (operation_id int, captured_graph text, rank int);
CREATE TABLE source_files (id INTEGER PRIMARY KEY, path text UNIQUE, contents text);
CREATE TABLE stack_traces (operation_id int, stack_trace text, source_file_id int, rank int);
CREATE TABLE errors (
    operation_id int, operation_name text, error_type text, error_message text, stack_trace text,
    timestamp text, rank int);

CREATE TABLE tensors (
    tensor_id int UNIQUE, shape text, dtype text, layout text, memory_config text, device_id int,
    address int, buffer_type int, rank int, storage_type text);
CREATE TABLE device_tensors (tensor_id int, device_id int, address int, rank int);
CREATE TABLE input_tensors (operation_id int, input_index int, tensor_id int, rank int);
CREATE TABLE output_tensors (operation_id int, output_index int, tensor_id int, rank int);
CREATE TABLE tensor_consumers (tensor_id int, operation_id int, input_index int, rank int);
CREATE TABLE tensor_producers (tensor_id int, operation_id int, output_index int, rank int);

CREATE TABLE buffers (
    operation_id int, device_id int, address int, max_size_per_bank int, buffer_type int,
    buffer_layout int, rank int);
CREATE TABLE buffer_chunks (
    operation_id int, device_id int, address int, bank_id int, core_x int, core_y int,
    chunk_address int, chunk_size int, page_size int, num_pages int, buffer_type int, rank int);

-- Empty, for the readers that ask for them.
CREATE TABLE local_tensor_comparison_records (
    tensor_id int, golden_tensor_id int, matches int, desired_pcc float, actual_pcc float, rank int);
CREATE TABLE global_tensor_comparison_records (
    tensor_id int, golden_tensor_id int, matches int, desired_pcc float, actual_pcc float, rank int);

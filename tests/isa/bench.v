// A core and a memory for a generated unit. It runs commands.hex, and prints each response and then the memory.
// With STALLS, every handshake stalls at random, and a reset cuts the first command short.
module bench;
  parameter XLEN = 64, WIDTH = 64, COMMANDS = 1, BYTES = 1, STALLS = 0;
  reg clk = 0, rst = 1;
  always #1 clk = !clk;

  reg [287:0] commands [0:COMMANDS-1];
  reg [7:0] memory [0:BYTES-1];
  integer sent = 0, answered = 0, cycle = 0, sent_at = 0, seed = 1, i, file;
  reg [3:0] stall = 0;
  reg [WIDTH-1:0] answers [0:3], loaded;
  reg [1:0] head = 0, tail = 0;

  wire command_ready, response_valid, response_illegal, response_writes;
  wire request_valid, request_write, answer_ready;
  wire [XLEN-1:0] response_value, address;
  wire [WIDTH-1:0] stored;
  wire [3:0] size;
  wire command_valid = sent < COMMANDS && !stall[0], response_ready = !stall[1];
  wire request_ready = !stall[2] && head + 2'd1 != tail, answer_valid = head != tail && !stall[3];
  // What is not valid is unknown, so a unit that looks at it gives unknown results.
  wire [287:0] command = command_valid ? commands[sent] : 288'bx;

  `UNIT unit (
    .clk(clk), .rst(rst),
    .command_valid(command_valid), .command_ready(command_ready), .command_instruction(command[287:256]),
    .command_rs1(command[64 +: XLEN]), .command_rs2(command[128 +: XLEN]),
`ifdef READS_ALL
    .command_rd(command[0 +: XLEN]), .command_rs3(command[192 +: XLEN]),
`endif
    .response_valid(response_valid), .response_ready(response_ready), .response_illegal(response_illegal),
    .response_writes(response_writes), .response_value(response_value),
    .memory_request_valid(request_valid), .memory_request_ready(request_ready), .memory_request_write(request_write),
    .memory_request_address(address), .memory_request_size(size), .memory_request_data(stored),
    .memory_response_valid(answer_valid), .memory_response_ready(answer_ready),
    .memory_response_data(answer_valid ? answers[tail] : {WIDTH{1'bx}})
  );

  wire [XLEN+WIDTH+5:0] request = {request_valid, request_write, size, address, request_write ? stored : {WIDTH{1'b0}}};
  reg [XLEN+WIDTH+5:0] refused;
  reg was_refused = 0, was_cut = 0;

  initial begin
    $readmemh("commands.hex", commands);
    $readmemh("memory.hex", memory);
  end

  always @(posedge clk) begin
    cycle <= cycle + 1;
    rst <= STALLS && sent == 1 && cycle == sent_at + 3 && !was_cut;
    stall <= STALLS ? $random(seed) & $random(seed) : 0;
    if (was_refused && !rst && request !== refused) $display("a request changed before it was taken");
    {was_refused, refused} <= {request_valid && !request_ready, request};
    if (command_valid && command_ready) {sent, sent_at} <= {sent + 32'd1, cycle};
    if (answer_valid && answer_ready) tail <= tail + 1;
    if (request_valid && request_ready) begin
      loaded = {WIDTH{1'bx}};
      for (i = 0; i < 1 << size; i = i + 1)
        if (request_write) memory[address + i] = stored[8 * i +: 8];
        else loaded[8 * i +: 8] = memory[address + i];
      if (!request_write) {answers[head], head} <= {loaded, head + 2'd1};
    end
    if (response_valid && response_ready) begin
      if (response_illegal !== 0) $display("illegal");
      else if (response_writes !== 0) $display("%h", response_value);
      $display("cycles %0d", cycle - sent_at);
      answered <= answered + 1;
    end
    if (rst) {sent, head, tail, was_cut} <= {36'd0, cycle > 0};
    if (answered == COMMANDS || cycle > sent_at + 100000) begin
      file = $fopen("after.hex");
      for (i = 0; i < BYTES; i = i + 1) $fdisplay(file, "%h", memory[i]);
      $fclose(file);
      $finish;
    end
  end
endmodule

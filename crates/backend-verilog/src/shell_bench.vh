
  // Each step of the script is a kind, an address and a word. Every channel stalls at random.
  localparam WRITE = 0, READ = 1, WAIT = 2, RESET = 3;
  always #1 clk = !clk;

  reg [31:0] dice = SEED;
  wire [31:0] mixed = dice ^ (dice << 13), remixed = mixed ^ (mixed >> 17);
  reg [63:0] step = 0, age = 0, since_answer = 0;
  reg sent_address = 1'b0, sent_data = 1'b0, was_offered = 1'b0;
  wire [3:0] kind = step < STEPS ? script[step][67:64] : 4'hf;
  wire [31:0] address = script[step][63:32], word = script[step][31:0];
  wire wrote = s_axil_bvalid && s_axil_bready, read = s_axil_rvalid && s_axil_rready;
  wire ends = kind == WAIT ? done : kind == RESET ? age > CYCLES / 2 : wrote || read;

  task fail;
    begin
      $display("FAIL in step %0d", step);
      $fatal(1);
    end
  endtask

  always @(posedge clk) begin
    dice <= remixed ^ (remixed << 5);
    reset <= !reset && kind == RESET && ends;
    age <= age + 1;
    was_offered <= s_axil_bvalid;
    since_answer <= s_axil_bvalid && !was_offered ? 1 : since_answer + 1;
    s_axil_bready <= dice[0] || dice[1];
    s_axil_rready <= dice[2] || dice[3];
    if (s_axil_awready) s_axil_awvalid <= 1'b0;
    if (s_axil_wready) s_axil_wvalid <= 1'b0;
    if (s_axil_arready) s_axil_arvalid <= 1'b0;
    if (!reset && !sent_address && (dice[4] || dice[5]) && kind <= READ) begin
      sent_address <= 1'b1;
      {s_axil_awvalid, s_axil_arvalid} <= {kind == WRITE, kind == READ};
      s_axil_awaddr <= kind == WRITE ? address : ~address;
      s_axil_araddr <= kind == READ ? address : ~address;
    end
    if (!reset && !sent_data && (dice[6] || dice[7]) && kind == WRITE) begin
      {sent_data, s_axil_wvalid, s_axil_wstrb, s_axil_wdata} <= {6'h3f, word};
    end
    if (!reset && ends) {step, age, sent_address, sent_data} <= {step + 64'd1, 66'd0};

    if (!reset && ^{s_axil_awready, s_axil_wready, s_axil_arready, s_axil_bvalid, s_axil_rvalid, done} === 1'bx) begin
      $display("a handshake is unknown");
      fail;
    end
    if ((wrote && s_axil_bresp !== 0) || (read && s_axil_rresp !== 0)) begin
      $display("the unit refuses the address %h", address);
      fail;
    end
    if (read && RECORDS) $fdisplay(file, "%h", s_axil_rdata);
    if (read && !RECORDS && s_axil_rdata !== word) begin
      $display("the word at %h is %h, not %h", address, s_axil_rdata, word);
      fail;
    end
    if (!reset && kind == WAIT && done) begin
      $display("cycles %0d", since_answer);
      if (!RECORDS && since_answer != word * CYCLES) begin
        $display("the cost report says %0d cycles for each of %0d passes", CYCLES, word);
        fail;
      end
    end
    if (age > MOST_PASSES * CYCLES + 1000) begin
      $display("the unit has stopped");
      fail;
    end
    if (step == STEPS) begin
      $display("PASS");
      $finish;
    end
  end

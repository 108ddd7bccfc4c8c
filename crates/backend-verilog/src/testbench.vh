  // Trials, in order:
  //   0  one run with no stalls, which is timed
  //   1  two runs back to back
  //   2  two runs, with each port stalling at random
  //   3  a run that a reset cuts short
  //   4  two runs, with stalls in long bursts, and each sink waiting for tvalid
  reg clk = 1'b0;
  always #1 clk = !clk;

  reg reset = 1'b1;
  reg restart = 1'b1;
  reg [2:0] trial = 3'd0;
  reg [63:0] now = 0, age = 0, idle = 0, quiet = 0, first_beat = 0, last_beat = 0;
  reg has_begun = 1'b0;
  wire [63:0] runs = IS_ENDLESS || trial == 0 || trial == 3 ? 1 : 2;
  // The set of vectors that this trial starts with.
  wire [63:0] set = trial % SETS;
  wire all_sent, all_received, any_sent, any_received;

  function [31:0] shuffle(input [31:0] x);
    reg [31:0] y;
    begin
      y = x ^ (x << 13);
      y = y ^ (y >> 17);
      shuffle = y ^ (y << 5);
    end
  endfunction

  // Whether a port is willing in this cycle. Its mood changes only now and then.
  function willing(input [31:0] dice, input [1:0] mood);
    willing = trial < 2 || dice[7:0] >= (trial != 4 ? 100 : mood == 3 ? 240 : mood == 2 ? 128 : 0);
  endfunction

  task fail;
    begin
      $display("FAIL in trial %0d, at cycle %0d", trial, now);
      $fatal(1);
    end
  endtask

  always @(posedge clk) begin
    now <= now + 1;
    age <= restart ? 0 : age + 1;
    idle <= restart || any_sent || any_received || quiet > 0 ? 0 : idle + 1;
    quiet <= !restart && all_received && (all_sent || RUNS_FREELY) ? quiet + 1 : 0;
    reset <= 1'b0;
    restart <= 1'b0;
    if (!restart && !has_begun && (any_sent || !HAS_INPUT)) begin
      has_begun <= 1'b1;
      first_beat <= now;
    end
    if (any_received) last_beat <= now;
    if (idle > 4 * CYCLES + 4000) begin
      $display("the core has stopped");
      fail;
    end
    if (!restart && (trial == 3 ? age > CYCLES / 2 : quiet > QUIET)) begin
      if (trial == 0) begin
        $display("cycles %0d", last_beat - first_beat + 1);
        if (last_beat - first_beat + 1 != CYCLES) begin
          $display("the cost report says %0d cycles", CYCLES);
          fail;
        end
      end
      if (trial == 1 && !IS_ENDLESS) $display("cycles for two runs %0d", last_beat - first_beat + 1);
      if (trial == LAST_TRIAL) begin
        $display("PASS");
        $finish;
      end
      trial <= trial + 3'd1;
      has_begun <= 1'b0;
      restart <= 1'b1;
      reset <= trial == 3 || RUNS_FREELY;
    end
  end

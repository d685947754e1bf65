// Runs long enough to be compiled, and reads outside a WebAssembly memory, which V8 catches as a fault.
const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));
const rows = Array.from({ length: 30000 }, (_, index) => ({ index, name: `row ${(index * 7919) % 30011}` }));
rows.sort((a, b) => (a.name < b.name ? -1 : 1));
const load = "0061736d0100000001060160017f017f030201000503010001070501016600000a0901070020002802000b";
try {
  new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(load, "hex"))).exports.f(1 << 20);
} catch (error) {
  console.log(error.message);
}
console.log(fibonacci(27), rows[1234], /(a|b)+c/.test("ababc"));

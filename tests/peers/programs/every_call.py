"""One operation that makes every library call which the compiler can emit."""

import ttl
import ttnn

m = ttl.math
NAMES = """abs acos acosh asin asinh atan ceil cos exp exp2 expm1 floor frac gelu hardsigmoid log
logp1 neg recip relu round rsqrt sigmoid sign signbit silu sin softsign sqrt square tan tanh
trunc"""
OF_ONE = [getattr(m, name) for name in NAMES.split()]
OF_TWO = [getattr(m, name) for name in "add sub mul div pow max min eq ne lt le gt ge".split()]
NET = ttl.PipeNet([ttl.Pipe((0, 0), (1, 0)), ttl.Pipe((1, 0), (slice(0, 2), 0))])


@ttl.operation(grid=(2, 1), fp32_dest_acc_en=False)
def every_call(x, packed):
    x_dfb = ttl.make_dataflow_buffer_like(x, shape=(2, 2))
    y_dfb, landed_dfb = (ttl.make_dataflow_buffer_like(packed, shape=(2, 2)) for _ in range(2))

    @ttl.datamovement()
    def read():
        with x_dfb.reserve() as block:
            ttl.copy(x, block).wait()

        def receive(pipe):
            ttl.copy(pipe, landed_dfb.reserve()).wait()

        NET.if_dst(receive)

    @ttl.compute()
    def compute():
        with x_dfb.wait() as a, y_dfb.reserve() as y:
            value = a
            for function in OF_ONE:
                value = function(value)
            for function in OF_TWO:
                value = function(function(value, 3), -a)
            for function in OF_TWO[:3]:
                value = function(a, function(value, a)) * function(a, a)
                for dims in ([0], [1], [0, 1]):
                    value += function(a, m.broadcast(a, a, dims=dims))
            value = m.clamp(m.relu_max(m.leaky_relu(1 - value**1.5, 2), 3), 0, 1) % a
            value = m.where(value, value, a) + m.transpose(a) @ a
            for dims in ([0], [1], [0, 1]):
                for reduce in (m.reduce_sum, m.reduce_max):
                    value += m.broadcast(reduce(a, dims=dims), a, dims=dims)
            value = m.exp(m.exp(value, approx=True, scale=0.3), approx=True, skip_clamp_check=True)
            y.store(value)
            y += a * ttl.node(dims=1)

    @ttl.datamovement()
    def write():
        with y_dfb.wait() as block:
            node = ttl.node(dims=1)
            while node >= 0:
                print("node", node)
                node -= 1
            NET.if_src(lambda pipe: ttl.copy(block, pipe).wait())
            ttl.copy(block, packed).wait()


with ttnn.manage_device(0) as device:
    dtypes = ttnn.bfloat16, ttnn.bfloat8_b
    every_call(*(ttnn.zeros((64, 64), dtype, ttnn.TILE_LAYOUT, device) for dtype in dtypes))

<architecture name="x86-64" format="1">
</architecture>

(block_mapping_pair key: (flow_node) @name) @key
(flow_pair key: (_) @name) @key
(block_sequence_item) @element
(flow_sequence (flow_node (flow_mapping)) @element)

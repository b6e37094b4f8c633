Tell the customer where order {order_id} is, and when it should arrive.

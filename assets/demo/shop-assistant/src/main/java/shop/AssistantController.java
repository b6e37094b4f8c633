package shop;

import org.springframework.ai.chat.client.ChatClient;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.core.io.Resource;
import org.springframework.web.bind.annotation.*;

@RestController
class AssistantController {

    record Triage(String category, int priority) {}

    private final ChatClient chat;

    @Value("classpath:/prompts/system.st")
    private Resource system;

    @Value("classpath:/prompts/triage.st")
    private Resource triage;

    @Value("classpath:/prompts/order-status.st")
    private Resource orderStatus;

    @Value("classpath:/prompts/gift-ideas.st")
    private Resource giftIdeas;

    @Value("classpath:/prompts/review-summary.st")
    private Resource reviewSummary;

    AssistantController(ChatClient.Builder builder) {
        this.chat = builder.build();
    }

    @PostMapping("/triage")
    Triage triage(@RequestBody String ticket) {
        return chat.prompt()
                .user(u -> u.text(triage).param("ticket", ticket))
                .call()
                .entity(Triage.class);
    }

    @GetMapping("/orders/{id}/status")
    String orderStatus(@PathVariable long id, @RequestParam String tone) {
        return chat.prompt()
                .system(s -> s.text(system).param("tone", tone))
                .user(u -> u.text(orderStatus).param("orderId", id))
                .call()
                .content();
    }

    @GetMapping("/gifts")
    String giftIdeas(@RequestParam String interests) {
        return chat.prompt()
                .user(u -> u.text(giftIdeas).param("interests", interests))
                .call()
                .content();
    }

    @PostMapping("/reviews/summary")
    String summarise(@RequestBody String reviews) {
        return chat.prompt()
                .user(u -> u.text(reviewSummary).param("reviews", reviews))
                .call()
                .content();
    }
}

package variantry;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Flowable with its REST API, on a database in memory. */
@SpringBootApplication
public class Host {
  public static void main(String[] arguments) {
    SpringApplication.run(Host.class, arguments);
  }
}
